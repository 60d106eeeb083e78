from db import find


def search(request, db):
    return find(db, request.args["name"])
