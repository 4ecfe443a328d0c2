int step(void) { return 3; }
