// Gives OpenCode your rules, and passes its events to feedback-tools. `feedback-tools uninstall` removes this file.
import { execFile } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { homedir } from "node:os"
import { resolve } from "node:path"

// Whatever a handler throws stops the user's work, so only a guard's refusal may get out.
const safely = (work) => async (...given) => {
  try {
    return await work(...given)
  } catch {}
}

const ask = safely(async (subcommand, sent) => {
  const program = HOOKS[subcommand]
  if (!program) return
  const link = resolve(homedir(), ".local/bin", program)
  const printed = await new Promise((done) => {
    const options = { timeout: 20_000, killSignal: "SIGKILL", windowsHide: true }
    const words = [subcommand, "--hook", "--host", "opencode"]
    const child = execFile(existsSync(link) ? link : program, words, options, (error, text) => done(error ? "" : text))
    child.stdin.on("error", () => {}).end(JSON.stringify(sent))
  })
  return JSON.parse(printed)
})

const readRules = safely(() => readFileSync(new URL("../feedback-tools.md", import.meta.url), "utf8").trim())

export const FeedbackTools = async ({ client, directory }) => {
  const sessions = new Map()
  const recordOf = safely(async (id) => (await client.session.get({ path: { id } })).data)
  const toast = safely((message) => client.tui.showToast({ body: { message, variant: "warning" } }))

  async function sessionOf(id) {
    if (!sessions.has(id)) {
      const record = await recordOf(id)
      const top = record?.parentID ? (await sessionOf(record.parentID)).top : id
      sessions.set(id, { top, isUsers: Boolean(record) && top === id, news: [] })
    }
    return sessions.get(id)
  }

  const tell = safely(async (subcommand, event, id, fields) => {
    const { top } = await sessionOf(id)
    const place = { cwd: directory, session_id: top, ...(top !== id && { agent_id: id }) }
    const reply = await ask(subcommand, { hook_event_name: event, ...place, ...fields })
    if (reply?.systemMessage) toast(reply.systemMessage)
    return reply
  })
  const briefing = async (...given) => (await tell("brief", ...given))?.hookSpecificOutput?.additionalContext
  const refusal = async (...given) => {
    const reply = await tell("guard", ...given)
    return reply?.decision === "block" && reply.reason
  }
  const opening = (id, { top }) =>
    Promise.all([readRules(), briefing(top === id ? "SessionStart" : "SubagentStart", id, { source: "startup" })])
  const callOf = (input, args) => ({ tool_name: input.tool, tool_use_id: input.callID, tool_input: args })

  async function endTurn(id, session) {
    const fields = { last_assistant_message: session.reply, stop_hook_active: session.sentBack }
    session.reply = undefined
    const text = await refusal("Stop", id, fields)
    if (!text) return
    session.sentBack = true
    const body = { ...session.speaker, parts: [{ type: "text", text, synthetic: true }] }
    await client.session.promptAsync({ path: { id }, body })
  }

  return {
    "chat.message": safely(async ({ sessionID: id, agent, model }, { parts }) => {
      const session = await sessionOf(id)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!session.isUsers || !typed.length) return
      Object.assign(session, { speaker: { agent, model }, sentBack: false, reply: undefined })
      const prompt = typed.map((part) => part.text).join("\n")
      await tell("guard", "UserPromptSubmit", id, { prompt })
      const news = session.opening && (await briefing("UserPromptSubmit", id, { prompt }))
      if (news) session.news.push(news)
    }),

    // The system prompt is made anew for each request, so what we add outlasts a compaction.
    "experimental.chat.system.transform": safely(async ({ sessionID: id }, { system }) => {
      if (!id) return
      const session = await sessionOf(id)
      const texts = await (session.opening ??= opening(id, session))
      const unheard = texts.filter((text) => text && !system.some((said) => said.includes(text)))
      // Some models take only one system message.
      system.push([system.pop(), ...unheard, ...session.news].filter(Boolean).join("\n\n"))
    }),

    "tool.execute.before": async (input, output) => {
      const reason = await safely(() => refusal("PreToolUse", input.sessionID, callOf(input, output.args)))()
      if (reason) throw new Error(reason)
    },

    "tool.execute.after": safely(async (input, { output, metadata }) => {
      if (input.tool !== "bash") return
      await tell("guard", "PostToolUse", input.sessionID, { ...callOf(input, input.args), output, exit: metadata?.exit })
    }),

    "shell.env": safely(async ({ sessionID: id }, { env }) => {
      if (id) env.OPENCODE_SESSION_ID = (await sessionOf(id)).top
    }),

    "experimental.text.complete": safely(async ({ sessionID: id }, { text }) => {
      Object.assign(await sessionOf(id), { reply: text })
    }),

    event: safely(async ({ event: { type, properties } }) => {
      const id = properties.sessionID
      const session = sessions.get(id)
      if (!session) return
      if (type === "session.error") session.reply = undefined // an agent that the user stopped is not sent back
      if (type === "session.compacted") await tell("guard", "PreCompact", id)
      if (type === "session.idle" && session.isUsers && session.reply) await endTurn(id, session)
    }),
  }
}
