"""What the benchmarks share: labelled questions, samples for the gate, and timed processes."""
