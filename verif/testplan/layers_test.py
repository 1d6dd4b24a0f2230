"""scripts/check-layers, on small trees."""
import subprocess

from program_case import ROOT, ProgramCase


class LayersTest(ProgramCase):
    def complaint(self, file, header):
        (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
        self.write(file, f'#include <vector>\n#include "{header}"\n')
        run = subprocess.run([ROOT / "scripts/check-layers", file], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(run.returncode, int(run.stderr != ""))
        return run.stderr

    def test_an_include_may_point_down(self):
        for file, header in [("verif/a.cpp", "tb/apps/b.h"), ("tb/apps/a.cpp", "tb/harness/b.h"),
                             ("tb/env/a.h", "sc_models/tlm/b.h"), ("sc_models/tlm/a.h", "sc_models/ports/b.h")]:
            self.assertEqual(self.complaint(file, header), "")

    def test_one_that_points_up_or_across_is_named_with_its_line(self):
        for file, header in [("sc_models/barrier/a.h", "tb/env/b.h"), ("sc_models/ports/a.h", "sc_models/tlm/b.h"),
                             ("tb/env/a.h", "tb/harness/b.h"), ("tb/harness/a.h", "tb/apps/b.h"),
                             ("tb/apps/a.h", "verif/b.h"), ("tb/env/a.h", "../apps/b.h"),
                             ("sc_models/reference/a.h", "sc_models/barrier/b.h")]:
            self.assert_says(self.complaint(file, header), f"{file}:2", header)
