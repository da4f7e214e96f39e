export async function setup() {
  await import("../../tools/build.js");
}
