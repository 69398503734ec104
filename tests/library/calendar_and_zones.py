import os
import time

from _show import show

for zone in ("UTC0", "EST5EDT,M3.2.0,M11.1.0", "AEST-10AEDT,M10.1.0,M4.1.0/3"):
    os.environ["TZ"] = zone
    time.tzset()
    print(time.tzname, time.timezone, time.altzone, time.daylight)
    for moment in (86399.9, 951782400, 1609459199, 1719792000, 4102444800):
        local = time.localtime(moment)
        print(local, time.mktime(local), time.strftime("%c|%G-%V-%u|%U %W %j|%I%p|%z %Z|%-d %_m %^b %Q", local))
print(time.gmtime(-1e10), time.asctime((2024, 0, 0, 0, 0, 0, 0, 0, 0)))
show(lambda: time.gmtime(1e200), lambda: time.strftime("", (0, 13, 0, 0, 0, 0, 0, 0, 0)), lambda: time.sleep(-1))
