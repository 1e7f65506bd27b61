dnl Checks for libraries.
