// The library loads several of Node's modules, so this is imported only for a file that exists.
import dotenv from "dotenv";

export const parse: (text: string) => Record<string, string> = dotenv.parse;
