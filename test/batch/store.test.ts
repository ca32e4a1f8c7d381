import { test } from "vitest";
import { fileStore } from "../../src/plugins/store/index.ts";
import { storeContract } from "../../src/testing/store-contract.ts";
import { scratch } from "../support/index.ts";

for (const { name, run } of storeContract) test(`the file store: ${name}`, () => run(fileStore(scratch().home)));
