// The entry for Node, whose version 18 has Web Crypto, but not as the global that later ones have.
import { webcrypto } from "node:crypto";

globalThis.crypto ??= webcrypto;

export * from "./index.js";
