"""What all engines share: options, results, trace events and taking turns."""
