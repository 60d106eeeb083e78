def find(db, name):
    return db.execute("SELECT * FROM items WHERE name = '" + name + "'")
