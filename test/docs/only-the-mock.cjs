// Loaded into every Node process of a sample, so that an address in the manual is never dialled.
const { Socket } = require("node:net");

const mock = process.env.OPENAI_BASE_URL && new URL(process.env.OPENAI_BASE_URL);
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [{ host, port }] = args.flat();
  if (mock && host === mock.hostname && String(port) === mock.port) return connect.apply(this, args);
  throw new Error("A sample may connect only to the mock provider. Mark this one `fragment`.");
};
