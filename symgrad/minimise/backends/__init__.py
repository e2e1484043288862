"""The ways of minimising a `Program`, one to a file. `choice` lists them."""
