dataset: ../../suites/starter
prompt: notebook # its only message is the source file
models:
  - hashes/v1 # main.rs registers the provider `hashes`
