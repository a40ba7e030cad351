MEMORY
{
    flash (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    ram (rw)   : ORIGIN = 0x20000000, LENGTH = 4M
    heap (rw)  : ORIGIN = 0x21000000, LENGTH = 16M
}
