"""The search for primes 2^x*m - 1 whose smooth m makes Montgomery reduction cheap."""
