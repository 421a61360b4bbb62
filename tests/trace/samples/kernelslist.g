cudaMalloc,0x500000,512
mixed.traceg
MemcpyHtoD,0x0000000000500000,256
