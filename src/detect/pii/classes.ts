export const SCRUB_CLASSES = ["ssn", "card", "email", "phone", "mrn"] as const;
export const SAFE_HARBOR_CLASSES = [
  "date",
  "zip",
  "fax",
  "health-plan",
  "account",
  "license",
  "vehicle",
  "device",
  "url",
  "ip",
] as const;
/** The classes that have no shape, and need the tagger. */
export const WORDED_CLASSES = ["name", "address"] as const;
export const PII_CLASSES = [...SCRUB_CLASSES, ...SAFE_HARBOR_CLASSES, ...WORDED_CLASSES] as const;
export type PiiClass = (typeof PII_CLASSES)[number];

/** Our span types, each with the names that NER services and labelled data sets give it. */
const OTHER_NAMES = {
  name: "person per names patient doctor person_name first_name last_name full_name",
  address: "location loc gpe geographic_location street street_address city place facility hospital",
  zip: "zip_code zipcode postal_code postcode",
  date: "date_time dob date_of_birth age",
  phone: "phone_number telephone",
  fax: "fax_number",
  email: "email_address",
  ssn: "us_ssn social_security_number us_itin",
  mrn: "medical_record_number medical_record",
  "health-plan": "health_plan health_plan_beneficiary_number health_plan_number us_mbi",
  account: "account_number iban iban_code us_bank_number",
  card: "credit_card credit_card_number",
  license: "licence license_number certificate_license_number us_driver_license medical_license us_npi us_passport",
  vehicle: "vehicle_identifier vin license_plate",
  device: "device_identifier mac_address serial_number",
  url: "web_url",
  ip: "ip_address",
  biometric: "biometric_identifier",
  photo: "full_face_photo",
  other: "unique_identifier",
};

export type SpanType = keyof typeof OTHER_NAMES;

const TYPES = new Map(
  Object.entries(OTHER_NAMES).flatMap(([type, names]) =>
    [type, ...names.split(" ")].map((name) => [name, type as SpanType] as const),
  ),
);

/** Always one of ours, or nothing: a foreign type name could carry screened text into a receipt. */
export function knownSpanType(name: string): SpanType | undefined {
  return TYPES.get(name.toLowerCase().replace(/^pii:/, "").replace(/[ -]/g, "_"));
}

/** An identifier's place in the decoded text. */
export interface Hit {
  name: PiiClass;
  start: number;
  end: number;
  confidence: number;
}

/** Where hits coincide, the most confident names the placeholder: a fax number is also shaped like a phone number. */
export const CONFIDENCE = { guess: 0.8, shape: 0.85, label: 0.9, checksum: 0.95 } as const;

export interface IdentifierClass {
  /** Its letter in 45 CFR 164.514(b)(2)(i). */
  letter: string;
  name: string;
  /** The in-process detectors that look for it. */
  detectors: readonly PiiClass[];
}

/** The 18 Safe Harbor classes. One with no detector is out of scope. */
export const IDENTIFIER_CLASSES: readonly IdentifierClass[] = [
  { letter: "A", name: "names", detectors: ["name"] },
  { letter: "B", name: "places", detectors: ["address", "zip"] },
  { letter: "C", name: "dates, ages over 89", detectors: ["date"] },
  { letter: "D", name: "phone numbers", detectors: ["phone"] },
  { letter: "E", name: "fax numbers", detectors: ["fax"] },
  { letter: "F", name: "email addresses", detectors: ["email"] },
  { letter: "G", name: "Social Security numbers", detectors: ["ssn"] },
  { letter: "H", name: "medical record numbers", detectors: ["mrn"] },
  { letter: "I", name: "health plan numbers", detectors: ["health-plan"] },
  { letter: "J", name: "account numbers", detectors: ["account", "card"] },
  { letter: "K", name: "licence numbers", detectors: ["license"] },
  { letter: "L", name: "vehicle identifiers", detectors: ["vehicle"] },
  { letter: "M", name: "device identifiers", detectors: ["device"] },
  { letter: "N", name: "URLs", detectors: ["url"] },
  { letter: "O", name: "IP addresses", detectors: ["ip"] },
  { letter: "P", name: "biometrics", detectors: [] },
  { letter: "Q", name: "full-face photos", detectors: [] },
  { letter: "R", name: "other unique codes", detectors: [] },
];
