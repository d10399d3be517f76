export { performance } from "./platform.js";
