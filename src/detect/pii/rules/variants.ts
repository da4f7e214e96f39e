/** A deletion, duplication or insertion in a gene or its protein: `69del`, `6174delT`, `E746_A750del`. */
export const SEQUENCE_CHANGE = /^[A-Z]?\d{1,9}(?:_[A-Z]?\d{1,9})?(?:delins|del|dup|ins)[A-Z]{0,20}$/;

/** One amino acid in place of another: `D816V`. */
export const SUBSTITUTION = /^[AC-IK-NP-TVWY]\d{2,4}[AC-IK-NP-TV-Y]$/;
