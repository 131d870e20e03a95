// usage: node telemetry.mjs SETUP
// Runs an agent with real instrumentation, which sends to OTEL_EXPORTER_OTLP_ENDPOINT.
import { langChain, loop, require, vercel } from "./agents.mjs";

async function traced(run) {
  const { BatchSpanProcessor, NodeTracerProvider } = require("@opentelemetry/sdk-trace-node");
  const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-http");
  const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] });
  provider.register();
  await run();
  await provider.shutdown();
}

async function withOpenLLMetry(run, instrumentModules) {
  const traceloop = require("@traceloop/node-server-sdk");
  const baseUrl = process.env.OTEL_EXPORTER_OTLP_ENDPOINT;
  traceloop.initialize({ baseUrl, apiKey: process.env.WHOASKED_TOKEN, instrumentModules, traceloopSyncEnabled: false, silenceInitializationMessage: true });
  await run(traceloop);
  await traceloop.forceFlush();
}

async function vercelWith(integration) {
  (await import("ai")).registerTelemetry(new (await import("@ai-sdk/otel"))[integration]());
  await vercel();
}

const vercel5 = () => vercel({ packages: ["ai5", "ai5-openai"] });

const setups = {
  vercel: () => traced(() => vercelWith("OpenTelemetry")),
  "vercel-legacy": () => traced(() => vercelWith("LegacyOpenTelemetry")),
  "vercel-5": () => traced(vercel5),
  "openllmetry-vercel": () => withOpenLLMetry(vercel5),
  "openllmetry-loop": () => withOpenLLMetry(() => loop()),
  "openllmetry-tools": () => withOpenLLMetry(({ withTool }) => loop({ around: (name, run, args) => withTool({ name }, run, args) })),
  "openllmetry-langchain": () => withOpenLLMetry(() => langChain()),
  "openllmetry-langchain-alone": () => withOpenLLMetry(() => langChain(), { langchain: true }),
  "openllmetry-early": () =>
    traced(() => {
      new (require("early-openllmetry").OpenAIInstrumentation)().manuallyInstrument(require("openai").OpenAI);
      return loop();
    }),
  "openai-logs": () =>
    traced(async () => {
      const { BatchLogRecordProcessor, LoggerProvider } = require("@opentelemetry/sdk-logs");
      const { OTLPLogExporter } = require("@opentelemetry/exporter-logs-otlp-http");
      const logs = new LoggerProvider({ processors: [new BatchLogRecordProcessor({ exporter: new OTLPLogExporter() })] });
      new (require("@opentelemetry/instrumentation-openai").OpenAIInstrumentation)({ captureMessageContent: true }).setLoggerProvider(logs);
      await loop();
      await logs.shutdown();
    }),
};

await setups[process.argv[2]]();
