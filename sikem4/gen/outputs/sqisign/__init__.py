"""SQIsign's field layer, as files that take the place of its own."""
