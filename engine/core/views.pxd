ctypedef int[::1] Ints
ctypedef long long[::1] Longs
ctypedef double[::1] Floats
ctypedef const int[::1] ReadInts
ctypedef const double[::1] ReadFloats
ctypedef const unsigned char[::1] ReadBytes
