import { expect, test } from 'vitest'
import { podRequests } from './requests.js'

test('each request is rounded up to a thousandth before they are added, as the API server stores it', () => {
  const container = { resources: { requests: { cpu: '500u' } } }
  expect(podRequests({ containers: [container, container] }).get('cpu')).toBe(2)
})
