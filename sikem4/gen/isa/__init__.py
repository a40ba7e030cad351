"""What each processor brings to the generator."""
