export const EXIT = { passed: 0, failed: 1, couldNotRun: 2, inconclusive: 3, interrupted: 130 } as const;
