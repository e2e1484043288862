"""Problems with constraints or corners: one smooth form for back ends, and the judge of answers."""
