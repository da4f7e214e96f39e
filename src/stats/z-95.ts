/** The standard normal quantile that leaves 2.5% in each tail. */
export const Z_95 = 1.959963984540054;
