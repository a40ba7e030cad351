# For OpenOCD 0.12, before `program`. An error ends it with a non-zero status, and nothing is written.
proc prepare_chip {chip wanted} {
    set DBGMCU_IDCODE 0xE0042000
    set FLASH_SR 0x40022010
    set PEMPTY 0x20000
    init
    set under_reset [string match *connect_assert_srst* [reset_config]]
    if {$under_reset} {
        reset halt
    }
    set found [expr {[read_memory $DBGMCU_IDCODE 32 1] & 0xFFF}]
    if {$found != $wanted} {
        if {$under_reset} {
            reset run
        }
        error [format "The attached chip has the id 0x%03x, so it is no %s (%s). Nothing was written." $found $chip $wanted]
    }
    # An L4 that was powered up blank boots its ROM for as long as this flag is set. Writing 1 toggles it.
    if {[read_memory $FLASH_SR 32 1] & $PEMPTY} {
        write_memory $FLASH_SR 32 $PEMPTY
    }
}
