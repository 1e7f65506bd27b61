# Rules for libraries.
