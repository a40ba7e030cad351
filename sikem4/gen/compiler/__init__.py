"""A small compiler for straight-line arithmetic, on any processor.

A kernel is built as `ir.Code`. A processor then runs the passes that it needs, in this order: `passes.needed`,
`passes.share_carry_flag`, `spill.insert_spills`, its own scheduler, `assign.assign` and `listing.body`.
"""
