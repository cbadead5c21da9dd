"""`make platforms`: run an acceptance suite on other engines, in a virtual machine."""
