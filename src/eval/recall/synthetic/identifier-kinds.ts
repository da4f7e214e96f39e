import type { SpanType } from "../../../detect/pii/classes.js";
import {
  card,
  date,
  dea,
  type Format,
  family,
  given,
  iban,
  login,
  npi,
  quad,
  street,
  town,
  udi,
  vin,
} from "./invent.js";

export interface IdentifierKind {
  type: SpanType;
  formats: readonly Format[];
  /** Sentences with `{}` for the value. The last of each list gives it no label. */
  sentences: readonly string[];
  /** Names for a JSON key, a column or a form's field. */
  fields: readonly string[];
}

// These lists hold what people write, not what the detectors find: several entries are known misses, and stay.
export const IDENTIFIER_KINDS: readonly IdentifierKind[] = [
  {
    type: "name",
    formats: [
      (d) => `${given(d)} ${family(d)}`,
      (d) => `${given(d)} ${d.fill("?")}. ${family(d)}`,
      (d) => `${family(d)}, ${given(d)}`,
      (d) => `${given(d)} ${family(d)}`.toUpperCase(),
      (d) => `${given(d)} ${family(d)}`.toLowerCase(),
      given,
    ],
    sentences: ["The patient, {}, reports less pain.", "Discussed with the daughter, {}.", "{} missed the visit."],
    fields: ["name", "patient_name", "Next of kin"],
  },
  {
    type: "address",
    formats: [street, town, (d) => `${street(d)}, ${town(d)}`, (d) => `${town(d)} Community Hospital`],
    sentences: ["She lives at {}.", "He was transferred from {}.", "The van goes to {} first."],
    fields: ["address", "homeAddress", "Location"],
  },
  {
    type: "zip",
    formats: ["%####", "%####-####", "0####"],
    sentences: ["Home ZIP code is {}.", "Mail goes to a box in OH {}.", "Deliveries to {} are late."],
    fields: ["zip", "postalCode", "ZIP code"],
  },
  {
    type: "date",
    formats: [
      ...["{Month} {D}, {YYYY}", "{Mon} {Dth} '{YY}", "{D} {Month} {YYYY}", "{Dth} of {Month}", "{Month} {YYYY}"].map(
        date,
      ),
      ...["{M}/{D}/{YY}", "{MM}/{DD}/{YYYY}", "{DD}.{MM}.{YYYY}", "{YYYY}-{MM}-{DD}", "{M}/{D}"].map(date),
      ...["{DD}-{Mon}-{YYYY}", "{DD}{MON}{YY}", "{YYYY}{MM}{DD}", "{YYYY}-{MM}-{DD}T08:15:00Z"].map(date),
      ({ pick }) => `${pick(["Christmas Eve", "Thanksgiving", "Labor Day"])} 2024`,
    ],
    sentences: ["Admitted on {} through the emergency room.", "DOB: {}.", "The biopsy ({}) was benign."],
    fields: ["dob", "dischargeDate", "Date of service"],
  },
  {
    type: "date",
    formats: ["9#", "10#"],
    sentences: [
      "A {}-year-old with a hip fracture.",
      "Lives alone at age {}.",
      "{} y/o, fell at home.",
      "She just turned {}.",
    ],
    fields: ["age", "patientAge", "Age (years)"],
  },
  {
    type: "phone",
    formats: [
      ...["(%##) 555-01##", "%##-555-01##", "%##.555.01##", "+1 %## 555 01##", "%##55501##", "555-01##"],
      ...["+44 20 7946 0###", "07700 900###", "+49 30 %#######", "+33 6 39 98 ## ##", "+91 9#### #####"],
    ],
    sentences: ["Phone: {}.", "Call her at {} after lunch.", "Left a message on {}."],
    fields: ["phone", "mobileNumber", "Tel"],
  },
  {
    type: "fax",
    formats: ["(%##) 555-01##", "%##-555-01##", "%##55501##", "+44 161 496 0###"],
    sentences: ["Fax: {}.", "Please fax the referral to {}.", "The pages went to {} twice."],
    fields: ["fax", "fax_number", "Fax no."],
  },
  {
    type: "email",
    formats: [
      (d) => `${login(d)}@example.org`,
      (d) => `${given(d)}${d.fill("##")}+clinic@mail.example.com`,
      (d) => `${login(d)}@EXAMPLE.NET`.toUpperCase(),
      (d) => `${login(d)} [at] example [dot] org`,
      (d) => `${login(d)} at example dot com`,
    ],
    sentences: ["Email: {}.", "Results were sent to <{}>.", "Write to {}, not the front desk."],
    fields: ["email", "contactEmail", "E-mail"],
  },
  {
    type: "ssn",
    formats: ["5##-%#-%###", "4## %# %###", "3##%#%###", "2##\u2011%#\u2011%###"],
    sentences: ["SSN {} was verified.", "Her Social Security number is {}.", "The form shows {} in box two."],
    fields: ["ssn", "socialSecurityNumber", "SS#"],
  },
  {
    type: "mrn",
    formats: ["%######", "00%#####", "??-######", "###-##-###", "?%######?", "### ### ####"],
    sentences: [
      "MRN: {}.",
      "See medical record no. {} for the history.",
      "Patient ID {} is on the list.",
      "Pull {} from the archive.",
    ],
    fields: ["mrn", "patientId", "Chart #"],
  },
  {
    type: "health-plan",
    formats: ["???#########", "%??#-??#-??##", "?########-0#", "#########"],
    sentences: ["Member ID {}.", "Her insurance policy number is {}.", "Medicaid # {}.", "Aetna covers him under {}."],
    fields: ["member_id", "subscriberNumber", "Policy No"],
  },
  {
    type: "account",
    formats: ["%#########", "??-########", iban("DE## #### #### #### #### ##"), iban("GB##????##############")],
    sentences: ["Account number {} is past due.", "Bill acct {}.", "The refund went to {}."],
    fields: ["accountNumber", "acct", "Billing account"],
  },
  {
    type: "card",
    formats: ["4### #### #### ####", "51##-####-####-####", "37## ###### #####", "6011############"].map(card),
    sentences: ["Card number {} was declined.", "The copay went on {}."],
    fields: ["card_number", "pan", "Credit card"],
  },
  {
    type: "license",
    formats: ["?#######", "?###-####-####", npi("1#########"), dea("B?#######")],
    sentences: ["Driver's license {} was scanned.", "License no. {}.", "The prescriber is registered as {}."],
    fields: ["licenseNumber", "npi", "DL#"],
  },
  {
    type: "vehicle",
    formats: [vin("1??#?####??######"), "%???###", "???-####", "??? ###", "???????"],
    sentences: ["Vehicle registration {}.", "The license plate was {}.", "He arrived in a grey van, {}."],
    fields: ["vin", "licensePlate", "Plate"],
  },
  {
    type: "device",
    formats: [udi("(01)00############(17)290430(21)?#####"), "???######?", "~~:~~:~~:~~:~~:~~", "####-??##-####"],
    sentences: [
      "Pacemaker serial number {}.",
      "Device ID: {}.",
      "The pump, S/N {}, was replaced.",
      "The monitor ({}) lost its signal.",
    ],
    fields: ["serial_number", "deviceId", "UDI"],
  },
  {
    type: "url",
    formats: [
      "https://portal.example.org/p/######/labs",
      "www.example.com/~~~~~~",
      "example.net/diary/###",
      "care-####.example.org",
    ],
    sentences: ["Her page is {}.", "Photos are online ({})."],
    fields: ["url", "homepage", "Link"],
  },
  {
    type: "ip",
    formats: [quad, "2001:db8::~~~~:~~", "2001:0db8:~~~~:~~~~:~~~~:~~~~:~~~~:~~~~", (d) => `::ffff:${quad(d)}`],
    sentences: ["IP address: {}.", "The portal saw a login from {}."],
    fields: ["ip", "remoteAddr", "Client IP"],
  },
  {
    type: "other",
    formats: ["TRIAL-??-####", "~~~~~~~~-~~~~-4~~~-a~~~-~~~~~~~~~~~~"],
    sentences: ["Enrolled as subject {}.", "The sample is tagged {}."],
    fields: ["subject", "specimenKey", "Study code"],
  },
];
