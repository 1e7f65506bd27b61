dnl Checks for link.
