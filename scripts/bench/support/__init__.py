"""What several benchmarks know about their subjects, and the programs that measure without ptxtune."""
