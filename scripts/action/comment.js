const PAGE_SIZE = 100

/** Puts the report in the pull request's comment for this key, which it makes if there is none. */
export async function keepComment({ issues, number, token, key, report }) {
  const marker = `<!-- stowage ${encodeURIComponent(key)} -->\n`

  async function request(method, path, body) {
    const response = await fetch(`${issues}/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, accept: 'application/vnd.github+json' },
      body: body && JSON.stringify({ body }),
      signal: AbortSignal.timeout(30_000),
    })
    if (!response.ok) throw new Error(`GitHub answered ${response.status}`)
    return response.json()
  }

  async function findComment(page = 1) {
    const comments = await request('GET', `${number}/comments?per_page=${PAGE_SIZE}&page=${page}`)
    // Whoever wrote a comment can edit it, so a person's is never taken over.
    const ours = comments.find(({ user, body }) => user?.type === 'Bot' && body?.startsWith(marker))
    return ours ?? (comments.length === PAGE_SIZE ? findComment(page + 1) : undefined)
  }

  const earlier = await findComment()
  await (earlier
    ? request('PATCH', `comments/${earlier.id}`, marker + report)
    : request('POST', `${number}/comments`, marker + report))
}
