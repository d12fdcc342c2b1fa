"""Whether specimens differ in texture, as pure functions of feature rows."""
