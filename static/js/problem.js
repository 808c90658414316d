// A problem's script. Modules act as they are imported, in this order.
import "./controls.js";
import "./scrollers.js";
import "./places.js";
import "./choosing.js";
import "./highlight.js";
import "./share.js";
import "./map.js";
import "./trail.js";
