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
export type PiiClass = (typeof SCRUB_CLASSES)[number] | (typeof SAFE_HARBOR_CLASSES)[number];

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
