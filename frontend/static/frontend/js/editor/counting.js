// What the plants are called, and what they add up to. The server's scores follow the same rules.
import { centre, inside } from "./geometry.js";

export const WEED = "weed";
export const LOST_DAMAGE = 100;

export const inFrame = ({ box }, frame) => !frame || inside(frame.corners, centre(box));

export function kindOf({ species, lost }, crop) {
  return lost ? "lost" : species === crop ? "crop" : species === WEED ? "weed" : "other";
}

export function caption(plant, crop, scoring) {
  const { species, damage, lost } = plant;
  const score = damage == null ? "" : `${damage > 0 && damage < 1 ? "<1" : Math.round(damage)} %`;
  if (lost) return "lost";
  return species === crop ? score || (scoring ? "?" : "") : `${species} ${score}`.trim();
}

export function tally({ plants, frame }, crop) {
  const all = plants.filter((plant) => plant.species === crop);
  const counted = all.filter((plant) => inFrame(plant, frame));
  const living = counted.filter((plant) => !plant.lost);
  const scores = living.map((plant) => plant.damage).filter((damage) => damage != null);
  const lost = counted.length - living.length;
  const ofLiving = living.length && scores.reduce((sum, damage) => sum + damage, 0) / scores.length;
  return {
    count: living.length,
    lost,
    scored: scores.length,
    outside: all.length - counted.length,
    damage: (ofLiving * living.length + LOST_DAMAGE * lost) / counted.length,
    density: frame?.area_m2 ? living.length / frame.area_m2 : NaN,
  };
}
