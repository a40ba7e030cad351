"""What the generator writes: SIKE's folders, the libraries, and the fields of users and of SQIsign."""
