"""The originals, and all the SQL that touches them."""
