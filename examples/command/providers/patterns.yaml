# The file's name is the provider's. The command runs in the folder of eval.yaml.
command: [python3, scanner.py]
prices:
  "*": {input: 0, output: 0}
