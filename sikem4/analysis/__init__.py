"""Evidence about any KEM's compiled code: where its time goes, whether secrets steer it, how deep its stack gets."""
