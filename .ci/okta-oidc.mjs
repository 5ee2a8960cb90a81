// Has an independent OAuth server judge the Okta service app's token exchange: private_key_jwt,
// DPoP and its nonce. In a scratch folder:
//   npm install oidc-provider@9 && cp PROJECT/.ci/okta-oidc.mjs . && node okta-oidc.mjs PATH/TO/fivekeep
import { spawn } from "node:child_process";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const url = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(url, {
  clients: [{
    client_id: "app",
    grant_types: ["client_credentials"],
    response_types: [],
    token_endpoint_auth_method: "private_key_jwt",
    jwks: { keys: [{ ...publicKey.export({ format: "jwk" }), kid: "k1" }] },
    dpop_bound_access_tokens: true,
  }],
  scopes: ["okta.users.read", "okta.groups.read"],
  routes: { token: "/oauth2/v1/token" },
  enabledJWA: { dPoPSigningAlgValues: ["RS256"] },
  features: {
    clientCredentials: { enabled: true },
    dPoP: { enabled: true, nonceSecret: randomBytes(32), requireNonce: () => true },
  },
});

const oauth = provider.callback();
server.on("request", async (request, response) => {
  response.on("finish", () => console.log(response.statusCode, request.method, request.url));
  if (!request.url.startsWith("/api/v1/")) return oauth(request, response);
  const [scheme, token] = request.headers.authorization.split(" ");
  const issued = await provider.ClientCredentials.find(token);
  response.statusCode = scheme === "DPoP" && issued?.jkt ? 200 : 401;
  const ann = { id: "1", status: "ACTIVE", profile: { email: "ann@corp.example" } };
  response.end(JSON.stringify(request.url.includes("/users") ? [ann] : []));
});

const flags = ["--url", url, "--client-id", "app", "--key-id", "k1"];
const env = {
  FIVEKEEP_HOME: mkdtempSync("home-"),
  FIVEKEEP_DIRECTORY_SECRET: privateKey.export({ type: "pkcs1", format: "pem" }),
};
const fivekeep = spawn(process.argv[2], ["directory", "okta", ...flags], { env, stdio: ["ignore", "inherit", "inherit"] });
const [status] = await once(fivekeep, "exit");
process.exit(status);
