export function digitsOf(value: string): string {
  return value.replace(/\D/g, "");
}

export function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const digit = Number(digits[digits.length - 1 - place]);
    sum += place % 2 === 0 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  }
  return sum % 10 === 0;
}

/** ISO 13616: the number, with its first four characters moved to the end, leaves 1 when divided by 97. */
export function passesIbanCheck(iban: string): boolean {
  let remainder = 0;
  for (const character of iban.slice(4) + iban.slice(0, 4)) {
    const value = Number.parseInt(character, 36);
    remainder = (remainder * (value < 10 ? 10 : 100) + value) % 97;
  }
  return remainder === 1;
}

// A character's value is its place in this row, modulo 10.
const VIN_VALUES = "0123456789.ABCDEFGH..JKLMN.P.R..STUVWXYZ";
const VIN_WEIGHTS = [8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2];

/** 49 CFR 565.15. */
export function passesVinCheck(vin: string): boolean {
  const sum = VIN_WEIGHTS.reduce((all, weight, at) => all + weight * (VIN_VALUES.indexOf(vin.charAt(at)) % 10), 0);
  return vin.length === 17 && vin[8] === "0123456789X"[sum % 11];
}

export function passesDeaCheck(digits: string): boolean {
  const sum = [1, 2, 1, 2, 1, 2].reduce((all, weight, at) => all + weight * Number(digits[at]), 0);
  return sum % 10 === Number(digits[6]);
}

/** For a 14-digit GTIN. */
export function passesGs1Check(digits: string): boolean {
  return [...digits].reduce((all, digit, at) => all + Number(digit) * (at % 2 === 0 ? 3 : 1), 0) % 10 === 0;
}

const VERHOEFF_STEP = [1, 5, 7, 6, 2, 8, 3, 0, 9, 4];

/** Verhoeff's check, which multiplies the digits as symmetries of a pentagon. */
export function passesVerhoeff(digits: string): boolean {
  const product = [...digits].reverse().reduce((left, digit, place) => {
    let right = Number(digit);
    for (let turn = 0; turn < place % 8; turn++) right = VERHOEFF_STEP[right] as number;
    const rotation = (left < 5 ? left + right : left - right + 10) % 5;
    return left < 5 === right < 5 ? rotation : rotation + 5;
  }, 0);
  return product === 0;
}
