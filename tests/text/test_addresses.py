import pytest

from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.lexicon import lexicon_for

# Each address stands between ‹ and ›.
CASES = """
en Visit us at ‹12 Mill Road, Kendal LA9 4AB› or call.
en Larch Ltd¶‹4020-A Alder Hills Parkway¶Dayton, OH 45402› Phone: (937) 555-0142
en ‹410 N. Larkway Suite 35¶Dayton, OH 45402›¶Opening hours
en ‹851 Alder Road, 2nd Floor, Dayton, OH, 45402›
en ‹1250 SW 27th Ave Dayton, Ohio 45402›
en © 2024 Larch | ‹9 Malt Yard, Leeds LS1 4DY›. All rights reserved.
en ‹Unit 2¶9 Quay Street¶Leeds LS1 4AB›
en ‹Kiln Farm, Nether Stowey, TA5 1ZZ›
en ‹Level 3, 18 Wattle St, Ultimo NSW 2007›
en ‹200 King St W, Toronto, ON M5H 3T4›
en ‹PO Box 118, Dayton, OH 45402›
en ‹14 Lake Road, Adyar, Chennai 600020›
en ‹Calle Mayor 5, 28013 Madrid, Spain›
en Sat 10am-2pm¶‹Unit 4, Mill Business Park, Kendal, Cumbria, LA9 4AB›
en Top 10¶2024 Awards
en We have come a long way since 2010 Larch was small.
en Open 9:00 - 17:00¶1500 Happy Clients
en 3 Ways To Drive Sales
en Step 2¶Place Your Order
en Over 25 Years, 12000 Customers served
de Larch GmbH · ‹Große Bleiche 4 · 55116 Mainz› · Tel. 06131 470291
de Praxis Dr. Lerch¶‹Bachgasse 1¶2013 Lerchendorf›¶Anfahrt
de ‹Am Alten Markt 3a, D-01067 Dresden›
de ‹Karl-Marx-Str. 79 - 81¶12043 Berlin›
de ‹Lindenauenstr. 3,¶82467 Garmisch-Partenkirchen›
de ‹Seestrasse 5, 8002 Zürich›
de Amtsgericht Köln HRB 12345 Geschäftsführer
fr ‹41 bis rue des Lilas¶75011 Paris›¶Tél. 01 42 68 53 00
fr ‹500, route de Nantes¶44120 Vertou, France›
fr Le cabinet se trouve au ‹3 place de l'église, 74000 Annecy› depuis 2010.
fr ‹12 rue du 8 mai 1945 - 69100 Villeurbanne›
fr ‹8 avenue Foch, 69006 Lyon Cedex 06›
fr ‹Rue de la Loi 16, 1000 Bruxelles›
fr Quiz, Années 80, 90, 2000, Cinéma
fr Salle N°1 — Le Manoir
en S151/1820¶Gearbox
en The Granary¶‹Mill Lane¶Kendal¶LA9 4AB›
en ‹Flat 2, 14-16 High St., St Albans, Herts AL1 3EL›
en ‹100 Alder Blvd #210, Dayton, OH 45402-1234›
en ‹5120 N. Alder Ave., Ste. 200¶St. Louis, MO 63101›
en ‹12 Harbour Street, Dublin 2, D02 X285›
en ‹7 Alder Street¶Ponsonby¶Auckland 1011›
en ‹18 Alder Road, #05-01, Singapore 048581›
de ‹Hauptstraße 5 a¶79098 Freiburg im Breisgau›
de ‹Straße des 17. Juni 135, 10623 Berlin›
de ‹Lindenweg 4 | 50667 Köln›
fr ‹380 rue des Pins, porte 2200¶Montréal, QC, H1X 1S9›
fr ‹380 rue des Pins, bureau 2200¶Montréal, QC, H1X 1S9›
fr ‹ZA des Pins, 4 impasse du Lac¶74 000 Annecy›
fr ‹1200, boul. René-Lévesque Ouest, Montréal (Québec) H3B 4W8›
fr ‹Place du Marché¶24200 Sarlat-la-Canéda›
es ‹Av. Corrientes 1234, Buenos Aires›
es ‹Calle 85 # 11-53, Bogotá›
es ‹Calle Mayor, 12 - 2º B. 28013 Madrid›
es ‹Ctra. de Burgos, km 12, 28050 Madrid›
it ‹Corso Vittorio Emanuele II, 15 - 00186 - Roma›
it ‹Via 4 Novembre 12/A, 37126 Verona (VR)›
it ‹Località Pian di Sotto, 53100 Siena›
pt ‹R. das Flores 24, 2º Esq., 4050-262 Porto›
pt ‹Rua das Flores, 120, sala 4¶Centro - Curitiba/PR¶CEP: 80020-250›
nl ‹2e Lindestraat 14-hs, 1015 CS Amsterdam›
nl ‹Kerkstraat 5 bus 2, 9000 Gent›
nl ‹Markt 7, 5211 JW 's-Hertogenbosch›
ru ‹Москва, Ленинский проспект, 32А›
ru ‹Россия, 620014, Свердловская обл., г. Екатеринбург, ул. 8 Марта, 12›
ru ‹г.Казань, ул.Лесная, д.5, оф.12›
ja ‹〒060-0001 北海道札幌市中央区北1条西2丁目›
ja ‹〒399-0701 長野県塩尻市大字広丘吉田1234›
ja ‹〒604-8005 京都市中京区河原町通三条上ル恵比須町427›
ja ‹〒150-0002 東京都渋谷区渋谷2丁目21−1 カラマツタワー 8F›
zh ‹北京市朝阳区松林路88号SOHO现代城A座1208室›
zh ‹浙江省杭州市西湖区文三路 478 号›
zh 中国·‹成都市高新区天府大道中段666号›
fr 10 cours de Yoga
es ‹C/ del Olmo, nº 5, 3º 1ª¶08042, Barcelona, España›
es ‹Avenida del Puerto 51. Jerez de la Frontera›.
es ‹Av. Reforma 222, Col. Juárez, C.P. 06600, Ciudad de México›
es ‹Calle Olmo, s/n, 41001 Sevilla›
it Larice s.r.l.¶‹Via dei Mille, 18/1 - 26010 Dovera (CR)›¶P. IVA 00767520191
it ‹Piazza G. Verdi 3, 40126 Bologna BO›
it ‹Via XX Settembre 12, Torino›
pt ‹Rua das Flores, n.º 24¶1400-140 Lisboa›
pt ‹Av. Paulista, 1578 - Bela Vista, São Paulo - SP, 01310-200›
pt ‹Rua das Flores, 120 - Centro, Curitiba - PR›
nl ‹Lindelaan 22 - 3702 AR Zeist› - T. 06-25210000 - info@larch.example
nl ‹Oude Haven 3B¶1015CS Amsterdam›
ru ‹170100, г. Тверь, ул. Вольная, д. 7›
ru ‹Самара,¶пер. Лесной, д. 7›¶8 (931) 106-00-10
ru ‹г. Москва, Лесной переулок д. 8 с. 2, офис 14›
ru ‹194292, г. Санкт-Петербург пр. Лесной д. 44 лит. А›
ru ‹107023 Москва, ул. Лесная, 8›
ja 所在地¶‹〒104-0051¶東京都中央区佃9-2-10¶カラマツビル4階›¶電話
ja 住所：‹大阪市北区梅田１丁目２番３号› TEL 06-6123-4567
ja 当院は‹神奈川県横浜市西区北幸9-1-8›にあります。
ja 横浜市で2010年に開業しました。
zh 地址:‹上海市浦东新区松林路58号25C›电话:021-58340000
zh ‹广东省深圳市南山区科技园松林大厦3栋502室›
zh ‹台北市大安區松林路四段12號5樓›
sv ‹Storgatan 12, 114 51 Stockholm›
pl ul. ‹Długa 5, 00-238 Warszawa›
da ‹Nørregade 7, 1165 København K›
"""


@pytest.mark.parametrize("case", CASES.strip().split("\n"))
def test_addresses_are_found_by_their_shape(case):
    language, marked = case.replace("¶", "\n").split(" ", 1)
    text = found = marked.replace("‹", "").replace("›", "")
    for start, end in reversed(find_postal_addresses(text, lexicon_for(language))):
        found = f"{found[:start]}‹{found[start:end]}›{found[end:]}"
    assert found == marked
