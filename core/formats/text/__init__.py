"""Tables as instruments, spreadsheets and people write them, whatever they are tables of."""
