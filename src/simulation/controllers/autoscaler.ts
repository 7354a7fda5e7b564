import type { Controller } from '../controller.js'
import type { Simulation } from '../simulation.js'

export class Autoscaler implements Controller {
  readonly added: { name: string; pool: string; at: number }[] = []
  readonly sim: Simulation

  constructor(sim: Simulation) {
    this.sim = sim
  }

  run(): boolean {
    return false
  }
}
