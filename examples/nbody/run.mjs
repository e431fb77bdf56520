// Prints the hash of the simulation in the WebAssembly module at the path that it is given.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
console.log(BigInt.asUintN(64, instance.exports.simulate()).toString(16).padStart(16, "0"));
