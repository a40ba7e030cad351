/* Like pqm4, images keep to the 112 KiB of SRAM1. The core-coupled memory serves malloc. */
MEMORY
{
    flash (rx) : ORIGIN = 0x08000000, LENGTH = 1M
    ram (rw)   : ORIGIN = 0x20000000, LENGTH = 112K
    heap (rw)  : ORIGIN = 0x10000000, LENGTH = 64K
}
