# What the tests of the reports need. Included by the Makefile.
