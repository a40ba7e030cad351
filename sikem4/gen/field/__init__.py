"""How a back end keeps its elements, and what each function on them promises."""
